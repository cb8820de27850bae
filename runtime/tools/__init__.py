"""Tools, and each call of one: how it is declared, validated and compared with earlier calls."""
