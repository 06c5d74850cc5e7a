"""The sections of a report. Each is a function from a `Study` to a `Section`, listed in `report.SECTIONS`."""
