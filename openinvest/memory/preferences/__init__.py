"""What the user has decided: settings, targets, rules and policies."""
