-- Where imports share a currency and date, the latest applies, so that deleting it is an undo.
ALTER TABLE exchange_rates ADD COLUMN import_id INTEGER DEFAULT 0;
