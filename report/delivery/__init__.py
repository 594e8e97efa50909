"""Sends the report and the alerts to the recipients in the settings, through a durable outbox."""
