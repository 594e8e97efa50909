-- name: unlocated_keys
DELETE FROM corrected_boxes WHERE garment_key NOT IN (SELECT garment_key FROM staging.entered.corrections);
SELECT garment_key FROM staging.entered.corrections ANTI JOIN corrected_boxes USING (garment_key);

-- name: published_boxes
SELECT DISTINCT garment_key, box FROM data.garments WHERE garment_key IN (SELECT unnest($keys::VARCHAR[]));

-- name: insert_boxes
INSERT INTO corrected_boxes BY NAME FROM new_boxes;

-- name: create_garment_keys
CREATE OR REPLACE TEMP MACRO box_area(box) AS (box[3] - box[1]) * (box[4] - box[2]);

CREATE TABLE staging.data.garment_keys AS
WITH pairs AS (
    SELECT
        g.photo_id, g.turn, c.garment_key,
        greatest(0, least(g.box[3], c.box[3]) - greatest(g.box[1], c.box[1]))
        * greatest(0, least(g.box[4], c.box[4]) - greatest(g.box[2], c.box[2])) AS shared_area,
        shared_area / (box_area(g.box) + box_area(c.box) - shared_area) AS iou
    FROM corrected_boxes AS c
    JOIN seen.garments AS g ON g.photo_id = split_part(c.garment_key, '/', 1)
),

inherited AS (
    FROM pairs
    WHERE iou >= 0.5
    QUALIFY row_number() OVER (PARTITION BY garment_key ORDER BY iou DESC, turn) = 1
        AND row_number() OVER (PARTITION BY photo_id, turn ORDER BY iou DESC, garment_key) = 1
),

detected AS (
    SELECT photo_id, turn, concat_ws('/', photo_id, category, row_number() OVER (
        PARTITION BY photo_id, category ORDER BY turn
    )) AS garment_key
    FROM seen.garments
)

SELECT
    photo_id,
    turn,
    CASE
        WHEN inherited.garment_key IS NOT NULL THEN inherited.garment_key
        WHEN detected.garment_key IN (SELECT garment_key FROM inherited)
            THEN detected.garment_key || '/' || turn
        ELSE detected.garment_key
    END AS garment_key
FROM detected LEFT JOIN inherited USING (photo_id, turn);
