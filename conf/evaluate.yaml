defaults:
  - _self_
  - tracking: local

model: null # a model/ folder, a run's output_dir, runs:/ID, models:/NAME/1 or models:/NAME@ALIAS
input: null # a labelled cohort, in any form that training takes
data: {} # reader settings that differ from training's, as data.label=status or data.group=site
sensitivity: null # such as 0.9: another cut, chosen on the model's training subjects
threshold: null # such as 0.3: or cut the positive class's probability here
prevalence: null # such as 0.05: how common the positive class is among these people
positive: null # the class that those are about; null keeps the model's own, as for each of them
output_dir: null # null makes a new folder under outputs/
trust: [] # types of your own that the model may hold, such as my_package.MyClassifier
