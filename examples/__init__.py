"""Agent templates, which `souvenir new` copies out."""
