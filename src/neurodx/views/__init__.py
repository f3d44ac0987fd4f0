"""Views: what a model sees of each subject. A view sees no label and never mixes subjects."""
