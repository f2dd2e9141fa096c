# frozen_string_literal: true

require "active_record"

require_relative "document"
require_relative "guard_error"
require_relative "hooks"
require_relative "program"
require_relative "tree"
require_relative "railtie" if defined?(Rails::Railtie)

# Sexton for ActiveRecord: a config from the models, and hooks for migrations and tests.
module Sexton
  class Error < StandardError; end

  class << self
    # The config's path. Without one, the hooks do nothing.
    attr_accessor :config_file

    # The path of `sexton`, if it is not on the PATH.
    attr_accessor :program

    # The name of the database in database.yml, if it is not "primary".
    attr_accessor :database

    # A hash that is merged into the printed config.
    attr_accessor :overrides

    # Returns the YAML that erases rows of these models as `destroy` would.
    def config_for(*models)
      tree = Tree.new(models)
      comments = ["Printed from the models. Make changes in Sexton.overrides."]
      comments += tree.notes.map { |note| "Note: #{note}" }
      Document.to_yaml(Document.merge(tree.document, (overrides || {}).as_json), comments)
    end
  end
end

ActiveSupport.on_load(:active_record) { Sexton::Hooks.install }
