"""Pure functions over text: terms, dates, entities, redaction."""
