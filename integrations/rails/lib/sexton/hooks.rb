# frozen_string_literal: true

require "English"

module Sexton
  # Keeps Sexton in step with ActiveRecord's migrations, schema file, fixtures and truncation.
  module Hooks
    # By this reason, guards that an earlier, failed migration lifted are told from an operator's.
    REASON = "Rails migration"

    def self.install
      require "active_record/fixtures"
      require "active_record/migration"
      ActiveRecord::Migrator.prepend(Migrator)
      ActiveRecord::SchemaDumper.prepend(SchemaDumper)
      ActiveRecord::ConnectionAdapters::AbstractAdapter.prepend(Adapter)
      ActiveRecord::Tasks::DatabaseTasks.singleton_class.prepend(DatabaseTasks)
    end

    # Lifts the guards while migrations run, and then installs the config. The config
    # describes the newest models, so a misfit is an error only once every migration has run.
    def self.around_migrations(connection, migrator, lift:)
      sexton = Program.for(connection)
      return yield unless sexton

      sexton.run("guards", "off", "--reason", REASON) if lift && sexton.installed?
      begin
        yield
      ensure
        guard(sexton, must_fit: $ERROR_INFO.nil? && migrator.pending_migrations.empty?)
      end
    end

    # `guards on` also installs a config that has changed.
    def self.guard(sexton, must_fit:)
      sexton.installed? ? sexton.run("guards", "on", "--if-reason", REASON) : sexton.run("install")
    rescue Error => e
      raise if must_fit

      warn "Sexton's guards stay off until the migrations have finished. #{e.message}"
    end

    # Serves db:migrate, db:rollback and the tasks that run one migration.
    module Migrator
      def migrate
        Hooks.around_migrations(sexton_connection, self, lift: runnable.any?) { super }
      end

      def run = Hooks.around_migrations(sexton_connection, self, lift: true) { super }

      private

      def sexton_connection
        respond_to?(:connection, true) ? connection : ActiveRecord::Base.connection
      end
    end

    # Sexton's tables come from `sexton install`, with triggers that schema.rb cannot hold.
    module SchemaDumper
      private

      def ignored?(table) = table.start_with?("sexton_") || super
    end

    # Serves db:schema:load, db:prepare and the test database.
    module DatabaseTasks
      def load_schema(database, *)
        super.tap do
          sexton = Program.for(ActiveRecord::Base.connection)
          sexton&.run("install")
          sexton&.reset if database.env_name == "test"
        end
      end
    end

    # A fixture or a new row may take the ID of an entity that an earlier test erased.
    module Adapter
      # Truncating Sexton's own tables would break the installation, so they are reset instead.
      def truncate_tables(*tables)
        own, others = tables.partition { |each| each.to_s.start_with?("sexton_") }
        sexton = Program.for(self) if own.any?
        return super unless sexton

        super(*others).tap { sexton.reset }
      end

      # In an open transaction, the program would wait for this connection's locks.
      def insert_fixtures_set(*)
        sexton = Program.for(self) if pool.db_config.env_name == "test" && !transaction_open?
        sexton.reset if sexton&.installed?
        super
      end

      private

      def translate_exception_class(error, sql, binds)
        GuardError.raised?(error) ? GuardError.new(error.message, sql:, binds:) : super
      end
    end
  end
end
