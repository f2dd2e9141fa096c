# frozen_string_literal: true

require "erb"
require "open3"

module Sexton
  # Runs `sexton` on the database that ActiveRecord is connected to. It never uses the config's own
  # `database`, which would be the wrong one during a test run.
  class Program
    LIBPQ_OPTIONS = %i[host port service options sslmode sslrootcert sslcert sslkey].freeze
    MYSQL_OPTIONS = { socket: "socket", sslca: "ssl-ca", sslcert: "ssl-cert", sslkey: "ssl-key",
                      ssl_mode: "ssl-mode" }.freeze

    # Returns nil if Sexton is not set up for this connection's database, or cannot reach it.
    def self.for(connection)
      database = connection.pool.db_config
      return unless Sexton.config_file && database.name == (Sexton.database || "primary")

      new(connection) unless database.database == ":memory:"
    end

    def initialize(connection)
      @connection = connection
      @settings = connection.pool.db_config.configuration_hash
    end

    def installed? = @connection.table_exists?("sexton_control")

    # Only a forced reset forgets holds, which are not real in the test environment.
    def reset
      return run("reset") unless @connection.pool.db_config.env_name == "test"

      name = url.start_with?("sqlite:") ? File.basename(url) : @settings[:database]
      run("reset", "--force", name)
    end

    # Raises Sexton::Error with the program's own message if it fails.
    def run(*arguments)
      command = [Sexton.program || "sexton", *arguments, "-c", Sexton.config_file, "--db", url]
      _, errors, status = Open3.capture3(environment, *command.map(&:to_s), "--yes")
      raise Error, "`sexton #{arguments.join(' ')}` failed:\n#{errors}" unless status.success?
    rescue SystemCallError => e
      raise Error, "Cannot run Sexton: #{e.message}. Set Sexton.program."
    end

    private

    # Any local user can read a command line, so the password goes in the environment.
    def environment
      password = url.start_with?("mysql") ? "MYSQL_PWD" : "PGPASSWORD"
      { "DATABASE_URL" => url, password => @settings[:password]&.to_s }.compact
    end

    def url
      case @settings[:adapter]
      when /sqlite/ then "sqlite:#{@connection.select_rows('PRAGMA database_list').first.last}"
      when /postg/ then postgres_url
      when /mysql|trilogy/ then mysql_url
      else raise Error, "Sexton does not support #{@settings[:adapter]}."
      end
    end

    def postgres_url
      query = @settings.slice(*LIBPQ_OPTIONS).merge(user: @settings[:username])
      path = @settings[:schema_search_path]&.delete(" ")
      query[:options] = "#{query[:options]} -c search_path=#{path}".strip if path
      with_database("postgres://", query)
    end

    def mysql_url
      query = @settings.slice(*MYSQL_OPTIONS.keys).transform_keys(MYSQL_OPTIONS)
      query["ssl-mode"] &&= query["ssl-mode"].to_s.upcase
      host = @settings[:host].to_s
      address = [host.include?(":") ? "[#{host}]" : host, @settings[:port]].compact.join(":")
      with_database("mysql://#{escape(@settings[:username])}@#{address}", query)
    end

    def with_database(start, query)
      given = query.compact.map { |key, value| "#{key}=#{escape(value)}" }.join("&")
      "#{start}/#{escape(@settings[:database])}#{'?' unless given.empty?}#{given}"
    end

    def escape(value) = ERB::Util.url_encode(value.to_s)
  end
end
