-- name: rating_pools
-- Colourways that share their ratings are one piece of evidence. Stars need at least one rating.
SELECT DISTINCT source, family_id, rating, coalesce(rating_count, 1) AS ratings
FROM staging.data.listings
WHERE rating IS NOT NULL AND rating_count IS DISTINCT FROM 0
ORDER BY ALL;
