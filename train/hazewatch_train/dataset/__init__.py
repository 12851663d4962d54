"""From a folder of photos to decoded, labelled splits. Nothing in this package imports Keras."""
