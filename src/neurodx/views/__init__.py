"""Views: what a model sees of each subject. A view learns nothing and never mixes subjects."""
