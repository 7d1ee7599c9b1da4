(class_heritage (_) @base)
(field_definition property: (_) @name value: [(arrow_function) (function_expression)] @define.function)
(field_definition property: (_) @target value: (_) @value) @field
(formal_parameters [(identifier) (object_pattern) (array_pattern) (rest_pattern)] @target @parameter)
(formal_parameters (assignment_pattern left: (_) @target right: (_) @value) @parameter)
