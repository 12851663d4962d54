"""Reading tables as agencies and spreadsheets write them, with no silent guess."""
