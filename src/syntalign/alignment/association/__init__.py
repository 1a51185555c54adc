"""Link scores from how often two words occur in the same sentence pair: phi-squared and the Dice coefficient."""
