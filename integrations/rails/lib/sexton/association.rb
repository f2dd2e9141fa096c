# frozen_string_literal: true

module Sexton
  # What `destroy` does along one association, as a link.
  class Association
    # No link does what ActiveRecord does. The message says why.
    class Inexpressible < StandardError; end

    ACTIONS = {
      destroy: "delete", destroy_async: "delete", delete: "delete", delete_all: "delete",
      nullify: "nullify", restrict_with_error: "restrict", restrict_with_exception: "restrict"
    }.freeze

    def initialize(owner, reflection)
      @owner = owner
      @reflection = reflection
    end

    def name = "#{@reflection.active_record.name}.#{@reflection.name}"

    # Whether `destroy` does anything along it.
    def acts? = joins? || ACTIONS.key?(dependent)

    # The table whose rows are deleted with the owner, if there is one.
    def deleted_table
      return @reflection.join_table.to_s if joins?

      (@reflection.belongs_to? ? @reflection.klass : referrer).table_name if action == "delete"
    end

    def link
      return join_link if joins?
      raise Inexpressible, "its scope selects rows of a join table" if through? && @reflection.scope
      return parent_link if @reflection.belongs_to?

      ends.merge("when" => condition).compact.merge(effect)
    end

    private

    def joins? = @reflection.macro == :has_and_belongs_to_many
    def through? = @reflection.through_reflection?
    def dependent = @reflection.options[:dependent]
    def action = ACTIONS.fetch(dependent)

    # With `through`, `dependent` acts on the rows of the join table.
    def direct = through? ? @reflection.through_reflection : @reflection
    def referrer = direct.klass

    def join_link
      { "from" => Document.reference(@reflection.join_table.to_s, @reflection.foreign_key),
        "to" => target(@owner, @owner.primary_key), "on_delete" => "delete" }
    end

    def parent_link
      raise Inexpressible, "it deletes a parent of any class" if @reflection.polymorphic?

      { "from" => Document.reference(@owner.table_name, @reflection.foreign_key),
        "to" => target(@reflection.klass, @reflection.association_primary_key), "collect" => true }
    end

    def ends
      raise Inexpressible, "it goes through several tables" if direct.through_reflection?
      raise Inexpressible, "it goes through a parent" if direct.belongs_to?
      raise Inexpressible, "its table is in another database" unless same_database?

      { "from" => Document.reference(referrer.table_name, direct.foreign_key),
        "to" => target(@owner, direct.active_record_primary_key) }
    end

    def same_database? = referrer.connection_db_config == @owner.connection_db_config

    def target(model, columns)
      is_key = Array(columns) == Array(model.connection.primary_key(model.table_name))
      Document.reference(model.table_name, is_key ? nil : columns)
    end

    # ActiveRecord clears both columns of a polymorphic reference.
    def effect
      return { "on_delete" => action } unless action == "nullify" && direct.type

      { "on_delete" => "redact", "set" => { direct.foreign_key.to_s => nil, direct.type => nil } }
    end

    # A default scope is left out, because the rows that it hides belong to the owner too.
    def condition
      rows = scoped(referrer.unscoped).unscope(:order, :select)
      rows = rows.where(direct.type => @owner.polymorphic_name) if direct.type
      table = referrer.quoted_table_name
      sql = rows.to_sql.delete_prefix("SELECT #{table}.* FROM #{table}")
      return if sql.empty?
      raise Inexpressible, "its scope is more than a WHERE" unless plain?(rows, sql)

      sql.delete_prefix(" WHERE ").gsub("#{table}.", "").gsub("${", "$${")
    end

    def plain?(rows, sql)
      sql.start_with?(" WHERE ") && (rows.values.keys & %i[limit offset group having]).empty?
    end

    def scoped(rows)
      return rows unless direct.scope
      raise Inexpressible, "its scope depends on the record" unless direct.scope.arity.zero?

      rows.instance_exec(&direct.scope) || rows
    end
  end
end
