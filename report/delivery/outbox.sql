-- name: add_delivery
INSERT INTO deliveries BY NAME
SELECT
    coalesce(max(delivery_id), 0) + 1 AS delivery_id, $kind AS kind, $recipient AS recipient,
    $title AS title, $body AS body, $attachment AS attachment, $now AS queued_at
FROM deliveries;

-- name: deliveries
FROM deliveries
WHERE coalesce(status = $status, true)
ORDER BY status != 'pending', delivery_id DESC;

-- name: record_address
UPDATE deliveries SET accepted_addresses = trim(accepted_addresses || ' ' || $address)
WHERE delivery_id = $delivery_id;

-- name: record_attempt
UPDATE deliveries
SET status = if($error::VARCHAR IS NULL, 'sent', 'pending'), error = $error, attempts = attempts + 1,
    attempted_at = $now
WHERE delivery_id = $delivery_id;

-- name: set_status
UPDATE deliveries SET status = $status WHERE delivery_id = $delivery_id;
