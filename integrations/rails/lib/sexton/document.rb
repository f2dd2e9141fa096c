# frozen_string_literal: true

require "active_support/core_ext/object/json"
require "json"

module Sexton
  # A config as plain values, and its YAML.
  module Document
    module_function

    # Spells `posts` or `posts(user_id)` as the config does.
    def reference(table, columns = nil)
      spell = ->(name) { name.match?(/\A[\w.]+\z/) ? name : "\"#{name}\"" }
      return spell.call(table) if columns.nil?

      "#{spell.call(table)}(#{Array(columns).map { |each| spell.call(each.to_s) }.join(', ')})"
    end

    # Hashes are merged, and nil removes a key. An item of a list is merged into those that have
    # its `from`, and its `to` and `when` if it gives them. Any other item is appended.
    def merge(base, override)
      return merge_lists(base, override) if base.is_a?(Array) && override.is_a?(Array)
      return override unless base.is_a?(Hash) && override.is_a?(Hash)

      base.merge(override) { |_key, old, new| merge(old, new) }
          .reject { |key, _| base.key?(key) && override.fetch(key, true).nil? }
    end

    def merge_lists(items, overrides)
      changed = items.map do |item|
        overrides.select { |each| selects?(each, item) }.reduce(item) { |all, one| merge(all, one) }
      end
      changed + overrides.reject { |each| items.any? { |item| selects?(each, item) } }
    end

    def selects?(override, item)
      override.key?("from") && override.slice("from", "to", "when") <= item
    end

    # Writes each entry of a section on a line of its own, so that a change makes a small diff.
    def to_yaml(document, comments)
      lines = comments.map { |each| "# #{each}" }
      document.each { |key, section| lines.concat(section_lines(key, section)) }
      "#{lines.join("\n")}\n"
    end

    def section_lines(key, section)
      case section
      when {}, [] then []
      when Hash then ["", "#{key}:", *section.map { |name, each| "  #{flow(name)}: #{flow(each)}" }]
      when Array then ["", "#{key}:", *section.map { |each| "  - #{flow(each)}" }]
      when "${DATABASE_URL}" then ["#{key}: #{section}"]
      else ["#{key}: #{flow(section)}"]
      end
    end

    def flow(value)
      case value
      when Hash then "{#{value.map { |key, each| "#{flow(key)}: #{flow(each)}" }.join(', ')}}"
      when Array then "[#{value.map { |each| flow(each) }.join(', ')}]"
      when /\A(?!(null|true|false)\z)[a-z_][\w.()]*\z/i then value
      else JSON.generate(value)
      end
    end
  end
end
