(file_scoped_namespace_declaration name: (_) @package)
(namespace_declaration name: (_) @name) @namespace
(using_directive) @use
(class_declaration name: (_) @name) @define.class
(struct_declaration name: (_) @name) @define.class
(record_declaration name: (_) @name) @define.class
(enum_declaration name: (_) @name) @define.enum
(interface_declaration name: (_) @name) @define.interface
(base_list [(identifier) (qualified_name) (generic_name)] @base)
(method_declaration returns: (_) @returns name: (_) @name) @define.function
(local_function_statement type: (_) @returns name: (_) @name) @define.function
(constructor_declaration name: (_) @name) @define.function
(lambda_expression body: (_) @result) @lambda
[(block) (foreach_statement)] @block

(type_parameter name: (_) @name) @generic
(parameter type: (_)? @type name: (_) @target) @parameter
(implicit_parameter) @target @parameter
(class_declaration (parameter_list (parameter type: (_) @type name: (_) @target) @field))
(property_declaration type: (_) @type name: (_) @target) @field
(variable_declaration type: (_) @type (variable_declarator name: (_) @target (_)? @value) @bind)
(foreach_statement type: (_) @type left: (_) @target right: (_) @each) @bind
(declaration_pattern type: (_) @type name: (_) @target) @bind

[(invocation_expression) (object_creation_expression)] @call
(argument (identifier) @reference)
(parameter type: (identifier) @reference)
(variable_declaration type: (identifier) @reference)
