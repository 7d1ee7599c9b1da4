(class name: [(constant) @name (scope_resolution name: (_) @name)]) @define.class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @define.class
(superclass (_) @base)
(call !receiver method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_mixin "include" "extend" "prepend"))
(method name: (_) @name) @define.function
(singleton_method name: (_) @name) @define.function
[(block) (do_block)] @lambda

(method_parameters [(identifier) @target (_ name: (identifier) @target)] @parameter)
(block_parameters (identifier) @target @parameter)
(assignment left: (_) @target right: (_) @value) @assign
(operator_assignment left: (_) @target "||=" right: (_) @value) @assign

(call !receiver method: (identifier) @_loader arguments: (argument_list . (string) @module)
  (#any-of? @_loader "require" "require_relative")) @import
(method body: (body_statement (_) @return .))
(singleton_method body: (body_statement (_) @return .))
(return (argument_list . (_) @return))
(call) @call
(body_statement (identifier) @call)
(then (identifier) @call)
(call receiver: (identifier) @call)
(assignment right: (identifier) @call)
(argument_list (identifier) @call)
(constant) @reference
(body_statement (_) @return . (comment) .)
