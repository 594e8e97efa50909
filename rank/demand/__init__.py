"""Each product's demand, from sales, stock counts, sell-outs, list positions and ratings."""
