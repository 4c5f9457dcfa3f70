"""The supported table layouts (OMOP, Synthea and the long table), each read as queries with the same columns."""
