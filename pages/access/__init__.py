"""Who may use the app: its own pages, in the account that started it."""
