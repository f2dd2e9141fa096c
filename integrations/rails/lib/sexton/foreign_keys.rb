# frozen_string_literal: true

module Sexton
  # The database's foreign keys, which act where an association has no `dependent`.
  class ForeignKeys
    ACTIONS = { cascade: "delete", nullify: "nullify" }.freeze

    def initialize(connection)
      @connection = connection
      @keys = connection.tables.sort.flat_map { |table| connection.foreign_keys(table) }
    end

    # The tables whose rows the database itself deletes with those of `table`.
    def cascading_to(table)
      @keys.select { |key| key.to_table == table && key.on_delete == :cascade }.map(&:from_table)
    end

    # Links that confirm the keys which refuse the deletion of a row of `table`.
    def refusing_links_to(table)
      @keys.select { |key| key.to_table == table && !ACTIONS.key?(key.on_delete) }.map do |key|
        is_key = Array(key.primary_key) == Array(@connection.primary_key(table))
        { "from" => Document.reference(key.from_table, key.column),
          "to" => Document.reference(table, is_key ? nil : key.primary_key),
          "on_delete" => "restrict" }
      end
    end

    # What the database does to the rows of `from`, such as "posts(user_id)", when a parent goes.
    def action_of(from)
      key = @keys.find { |each| Document.reference(each.from_table, each.column) == from }
      key ? ACTIONS.fetch(key.on_delete, "restrict") : "keep"
    end
  end
end
