defaults:
  - _self_
  - tracking: local

model: null # a model/ folder, a run's output_dir, runs:/ID, models:/NAME/1 or models:/NAME@ALIAS
input: null # a file or a folder, as training takes it; labels are not needed
data: {} # reader settings that differ from training's, as data.recording=visit
sensitivity: null # such as 0.9: another cut, chosen on the model's training subjects
threshold: null # such as 0.3: or cut the positive class's probability here
prevalence: null # such as 0.05: how common the positive class is among these people
positive: null # the class that those are about; null keeps the model's own, as for each of them
output_dir: null # null makes a new folder under outputs/
pages: true # a page for each subject, and an index
class_names: {} # full names for reasons and pages, in place of those given in training
trust: [] # types of your own that the model may hold, such as my_package.MyClassifier
