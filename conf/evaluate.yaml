defaults:
  - _self_
  - tracking: local

model: null # a model/ folder, a run's output_dir, runs:/ID, models:/NAME/1 or models:/NAME@ALIAS
input: null # a labelled cohort, in any form that training takes
data: {} # reader settings that differ from training's, as data.label=status or data.group=site
output_dir: null # null makes a new folder under outputs/
trust: [] # types of your own that the model may hold, such as my_package.MyClassifier
