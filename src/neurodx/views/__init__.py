"""Views: what a model sees of each subject. A view never mixes subjects."""
