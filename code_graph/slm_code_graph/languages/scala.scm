(package_clause name: (_) @package)
(import_declaration) @use
(class_definition name: (_) @name) @define.class
(object_definition name: (_) @name) @define.class
(enum_definition name: (_) @name) @define.enum
(trait_definition name: (_) @name) @define.interface
(extends_clause type: (_) @base)
(function_definition name: (_) @name return_type: (_)? @returns body: (_) @result) @define.function
(function_declaration name: (_) @name return_type: (_)? @returns) @define.function @declaration
(lambda_expression) @lambda
(block) @block

(parameter name: (_) @target type: (_) @type) @parameter
(lambda_expression parameters: (identifier) @target @parameter)
(binding name: (_) @target type: (_)? @type) @parameter
(class_parameter name: (_) @target type: (_) @type) @field
(val_definition pattern: (_) @target type: (_)? @type value: (_) @value) @bind
(var_definition pattern: (_) @target type: (_)? @type value: (_) @value) @bind

[(call_expression) (instance_expression)] @call
(type_identifier) @reference
