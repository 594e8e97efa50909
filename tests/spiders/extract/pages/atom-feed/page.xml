<?xml version="1.0"?>
<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/feed?page=2"/>
 <entry><title>Café society</title><link href="/cafe?utm_source=feed"/><published>2026-05-01T08:00:00Z</published>
  <content type="html">&lt;img src="/wp-content/uploads/cafe-300x200.jpg"&gt;</content></entry>
 <entry><title>Words only</title><link href="/words"/><updated>Invalid Date</updated></entry>
</feed>
