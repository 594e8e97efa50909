<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
 <url><loc>https://shop.example/</loc></url>
 <url><loc> https://shop.example/clog </loc></url>
 <url><loc>file:///clog</loc></url>
</urlset>
