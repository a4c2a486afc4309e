"""What the engines that measure have in common: the settings, simulated outcomes, and estimates from outcomes."""
