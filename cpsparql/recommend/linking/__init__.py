"""Link titles to entities, through labels and redirects (thesis, section 6.4.1)."""
