# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "sexton-rails"
  spec.version = "0.1.0"
  spec.summary = "Prints Sexton's config from ActiveRecord's models, and follows their migrations"
  spec.authors = ["The Sexton authors"]
  spec.license = "Apache-2.0"
  spec.required_ruby_version = ">= 3.1"
  spec.files = Dir["lib/**/*.rb", "sig/**/*.rbs", base: __dir__]
  spec.metadata["rubygems_mfa_required"] = "true"
  spec.add_dependency "activerecord", ">= 6.1"
end
