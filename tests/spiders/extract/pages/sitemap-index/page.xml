<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
 <sitemap><loc>https://shop.example/product-sitemap.xml</loc></sitemap>
 <sitemap><loc>https://shop.example/product_cat-sitemap.xml</loc></sitemap>
 <sitemap><loc>https://shop.example/page-sitemap.xml</loc></sitemap>
</sitemapindex>
