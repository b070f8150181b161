"""Panes are the widgets that make up screens. They only draw the data that they are given and post messages."""
