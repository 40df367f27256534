DROP TABLE statement_layouts;
