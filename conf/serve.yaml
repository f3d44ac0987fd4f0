defaults:
  - _self_
  - tracking: local

model: null # a model/ folder, a run's output_dir, runs:/ID, models:/NAME/1 or models:/NAME@ALIAS
port: 8000 # on 127.0.0.1; 0 takes any free one
upload_mb: 500 # the most that one upload may hold
data: {} # reader settings that differ from training's, as data.recording=visit
sensitivity: null # such as 0.9: another cut, chosen on the model's training subjects
threshold: null # such as 0.3: or cut the positive class's probability here
prevalence: null # such as 0.05: how common the positive class is among these people
positive: null # the class that those are about; null keeps the model's own, as for each of them
class_names: {} # full names for reasons and pages, in place of those given in training
trust: [] # types of your own that the model may hold, such as my_package.MyClassifier
