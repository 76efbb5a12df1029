add_custom_target(stencil)
