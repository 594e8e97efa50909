-- Dated exchange rates imported from a table. `rate` is home units for one unit of `currency`.
CREATE TABLE exchange_rates (
    currency VARCHAR NOT NULL,
    home_currency VARCHAR NOT NULL,
    valid_from DATE NOT NULL,
    rate DOUBLE NOT NULL
);
