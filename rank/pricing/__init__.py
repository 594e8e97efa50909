"""Price histories, full prices, exchange rates and price bands."""
