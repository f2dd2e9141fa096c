# frozen_string_literal: true

# A Rails application that runs several steps in one process. A step is a method of Steps, or else
# a Rake task. The last step's result is printed as JSON.

require "rails"
require "active_record/railtie"
require "rake"
require "sexton/rails"

# The application.
class Site < Rails::Application
  config.load_defaults 6.1
  config.root = __dir__
  config.eager_load = false
  config.logger = Logger.new(nil)
  config.secret_key_base = "only for tests"
  config.active_record.dump_schema_after_migration = false
end

Sexton.program = ENV.fetch("SITE_SEXTON")
Sexton.overrides = { entities: { user: { grace: "14d" } } }
Site.initialize!
Site.load_tasks
require_relative "models"

# What the test can ask for.
module Steps
  module_function

  # Each user has rows in every table, and rows that refer to the next user's.
  def populate
    users = [User, Admin, User].map { |each| each.create!(profile: Profile.create!) }
    posts = users.map { |each| each.posts.create!(editor_id: users.first.id) }
    team = Team.create!
    users.zip(posts.rotate) { |user, post| add_rows(user, post, team) }
    Invoice.create!(user: users.last).id
  end

  def add_rows(user, post, team)
    user.teams << team
    user.roles.create!
    user.comments.create!(post:).create_address!
    user.create_address!
    post.create_address!
    [user, post].each { |each| [Mention, Audit].each { |model| model.create!(subject: each) } }
    [true, false].each { |draft| Note.create!(user:, draft:) }
    [Visit, Session].each { |model| model.create!(user_id: user.id) }
    Key.create!(user:) if user.is_a?(Admin)
  end

  def configure
    Sexton.config_file = "config/sexton.yaml"
    File.write(Sexton.config_file, Sexton.config_for(User))
  end

  def rows
    connection = ActiveRecord::Base.connection
    connection.tables.grep_v(/\Asexton_/).index_with do |table|
      connection.select_rows("SELECT * FROM #{connection.quote_table_name(table)}").map(&:to_s).sort
    end
  end

  def rows_after_destroy(id)
    found = nil
    User.transaction do
      User.find(id).destroy!
      found = rows
      raise ActiveRecord::Rollback
    end
    found
  end

  def write_as(id)
    User.update_all(type: nil)
    Post.find_each { |post| Comment.create!(user_id: id, post:) }
    "accepted"
  rescue Sexton::GuardError
    "refused"
  end

  def load_fixtures
    ActiveRecord::FixtureSet.create_fixtures("test/fixtures", %w[users]).size
  end
end

results = ARGV.map(&:split).map do |name, *arguments|
  next Steps.public_send(name, *arguments) if Steps.respond_to?(name)

  Rake::Task[name].execute(Rake::TaskArguments.new([], arguments)) && nil
end
puts "", results.last.to_json
