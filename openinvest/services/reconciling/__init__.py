"""`reconcile`: a broker's statement beside the books."""
