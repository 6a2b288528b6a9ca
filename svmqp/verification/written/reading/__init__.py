"""From a file to statements: its text, macros, formulas, rows and trees."""
