"""Scoring models on labelled photos. Keras is imported only when a Keras file is opened."""
