# frozen_string_literal: true

require_relative "association"
require_relative "foreign_keys"

module Sexton
  # Finds all that `destroy` reaches, and describes it as a config. The models must be loaded.
  class Tree
    # Sentences on where the config differs from ActiveRecord.
    attr_reader :notes

    def initialize(roots)
      @roots = roots
      @notes = []
      @links = []
      @keys = ForeignKeys.new(roots.first.connection)
      @deleted = roots.map(&:table_name)
      @deleted.each { |table| follow(table) } # It grows as the loop goes.
      complete_collecting_links
      add_passive_links
      @notes.uniq!
    end

    def document
      entities = @roots.to_h { |each| [each.model_name.singular, { "table" => each.table_name }] }
      { "version" => 1, "database" => "${DATABASE_URL}", "entities" => entities,
        "links" => @links.uniq.sort_by { |link| link.values_at("to", "from", "when").map(&:to_s) } }
    end

    private

    def models
      @models ||= ActiveRecord::Base.descendants.select do |model|
        !model.abstract_class? && model.name && !model.name.start_with?("HABTM_") &&
          model.connection_db_config == @roots.first.connection_db_config && model.table_exists?
      end.sort_by(&:name)
    end

    def reach(table)
      @deleted << table unless table.nil? || @deleted.include?(table)
    end

    # Under single-table inheritance, a table has several models.
    def follow(table)
      models.select { |model| model.table_name == table }.each do |model|
        model.reflect_on_all_associations.each { |each| add(Association.new(model, each)) }
        note_code(model)
      end
      @keys.cascading_to(table).each { |each| reach(each) }
    end

    def add(association)
      return unless association.acts?

      @links << association.link
      reach(association.deleted_table)
    rescue Association::Inexpressible => e
      @notes << "#{association.name} has no link: #{e.message}."
    end

    # `belongs_to` with `dependent` says nothing about the deletion of the parent.
    def complete_collecting_links
      collecting, @links = @links.uniq.partition { |link| link["collect"] }
      collecting.each do |link|
        @notes << "A row of #{link['to']} goes with #{link['from']} only if nothing else needs it."
        same = @links.select { |each| each.slice("from", "to") == link.slice("from", "to") }
        same.each { |each| each["collect"] = true }
        @links << link.merge("on_delete" => @keys.action_of(link["from"])) if same.empty?
      end
    end

    # With no `dependent`, a row stays, unless its foreign key acts or refuses.
    def add_passive_links
      @deleted.each do |table|
        @keys.refusing_links_to(table).each { |link| add_passive(link, "blocks the erasure") }
      end
      models.each do |model|
        model.reflect_on_all_associations(:belongs_to).each do |reflection|
          kept_links(model, reflection).each { |link| add_passive(link, "keeps its rows") }
        end
      end
    end

    def add_passive(link, effect)
      return if @links.any? { |each| each.slice("from", "to") == link.slice("from", "to") }

      @links << link
      @notes << "#{link['from']} #{effect}: no association from #{link['to']} has `dependent`."
    end

    def kept_links(model, reflection)
      from = Document.reference(model.table_name, reflection.foreign_key)
      return [] unless @keys.action_of(from) == "keep"

      parents_of(model, reflection).filter_map do |parent, condition|
        next unless @deleted.include?(parent.table_name)

        key = reflection.options[:primary_key]
        { "from" => from, "to" => Document.reference(parent.table_name, key),
          "when" => condition, "on_delete" => "keep" }.compact
      end
    end

    # Returns the models that a `belongs_to` can name, each with its condition.
    def parents_of(model, reflection)
      return [[reflection.klass, nil]] unless reflection.polymorphic?

      owners = models.select do |each|
        each.reflect_on_all_associations.any? do |other|
          other.options[:as] == reflection.name && other.klass.table_name == model.table_name
        end
      end
      (@roots | owners).map do |each|
        [each, "#{reflection.foreign_type} = #{model.connection.quote(each.polymorphic_name)}"]
      end
    end

    # Sexton works in SQL, so none of the application's code runs.
    def note_code(model)
      if model._destroy_callbacks.any? { |each| own_code?(model, each) }
        @notes << "#{model.name} has destroy callbacks, which will not run."
      end
      @notes << "#{model.name}'s default scope is ignored." if model.default_scopes.any?
      model.reflect_on_all_associations(:belongs_to).each do |each|
        next unless each.options[:counter_cache] || each.options[:touch]

        @notes << "#{model.name}.#{each.name} will not update its parent's counter or time."
      end
    end

    def own_code?(model, callback)
      filter = callback.respond_to?(:raw_filter) ? callback.raw_filter : callback.filter
      code = filter.is_a?(Symbol) ? model.instance_method(filter) : filter
      !code.try(:source_location)&.first&.include?("/active_record/")
    end
  end
end
