"""What Joulie's simulator and test harness did. The default model never comes here."""
