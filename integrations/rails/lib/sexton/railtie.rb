# frozen_string_literal: true

module Sexton
  # Adds the task `sexton:config`, and uses config/sexton.yaml if the application has one.
  class Railtie < Rails::Railtie
    initializer "sexton.config_file" do |application|
      file = application.root.join("config/sexton.yaml")
      Sexton.config_file ||= file.to_s if file.size?
    end

    if config.respond_to?(:action_dispatch)
      config.action_dispatch.rescue_responses["Sexton::GuardError"] = :gone
    end

    rake_tasks do
      desc "Print the Sexton config that erases rows of these models as destroy would"
      task "sexton:config", [:model] => :environment do |_task, arguments|
        abort "Name a model, as in: bin/rails 'sexton:config[User]'" if arguments.to_a.empty?
        Rails.application.eager_load!
        puts Sexton.config_for(*arguments.to_a.map(&:constantize))
      end
    end
  end
end
