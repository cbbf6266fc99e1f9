"""What Joulie's simulator and test harness did. The rest of `sim` never imports this."""
