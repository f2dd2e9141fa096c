# frozen_string_literal: true

require "active_record/errors"

module Sexton
  # A guard refused a write, because it would revive or refer to something that is deleted.
  class GuardError < ActiveRecord::StatementInvalid
    SQLSTATE = "23S01"

    # Whether a database driver's error came from a guard. SQLite has no code for that.
    def self.raised?(error)
      case error.class.name
      when /\APG::/ then error.result&.error_field(PG::PG_DIAG_SQLSTATE) == SQLSTATE
      when "SQLite3::ConstraintException" then error.message.start_with?("sexton: ")
      when /\AMysql2::/ then error.sql_state == SQLSTATE
      else false
      end
    end
  end
end
