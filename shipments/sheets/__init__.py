"""Stores and shipments to and from CSV and xlsx."""
