# frozen_string_literal: true

# Has each kind of `dependent`.
class User < ActiveRecord::Base
  belongs_to :profile, dependent: :destroy
  has_many :posts, dependent: :destroy
  has_many :edited_posts, class_name: "Post", foreign_key: :editor_id, dependent: :nullify
  has_many :comments, dependent: :destroy
  has_many :drafts, -> { where(draft: true).order(:id) }, class_name: "Note", dependent: :delete_all
  has_many :published, -> { where(draft: false) }, class_name: "Note", dependent: :nullify
  has_many :invoices, dependent: :restrict_with_exception
  has_many :memberships
  has_many :teams, through: :memberships, dependent: :destroy
  has_many :mentions, as: :subject, dependent: :nullify
  has_many :visits, ->(user) { where(id: -user.id) }, dependent: :destroy
  has_one :address, as: :owner, dependent: :destroy
  has_and_belongs_to_many :roles
  after_destroy { Rails.logger.info("Goodbye") }
end

# Shares its table with User.
class Admin < User
  has_many :keys, foreign_key: :user_id, dependent: :destroy
end

# Goes with its author.
class Post < ActiveRecord::Base
  belongs_to :user
  has_many :comments, dependent: :destroy
  has_many :audits, as: :subject
  has_many :mentions, as: :subject, dependent: :destroy
  has_one :address, as: :owner, dependent: :delete
end

# Goes with its author or its post.
class Comment < ActiveRecord::Base
  belongs_to :user
  belongs_to :post
  has_one :address, as: :owner, dependent: :destroy
end

# Joins users to teams.
class Membership < ActiveRecord::Base
  belongs_to :user
  belongs_to :team
end

class Address < ActiveRecord::Base; belongs_to :owner, polymorphic: true; end
class Audit < ActiveRecord::Base; belongs_to :subject, polymorphic: true; end
class Mention < ActiveRecord::Base; belongs_to :subject, polymorphic: true; end
class Invoice < ActiveRecord::Base; belongs_to :user; end
class Key < ActiveRecord::Base; belongs_to :user; end
class Note < ActiveRecord::Base; belongs_to :user; end
class Visit < ActiveRecord::Base; belongs_to :user; end
class Profile < ActiveRecord::Base; end
class Role < ActiveRecord::Base; end
class Session < ActiveRecord::Base; end
class Team < ActiveRecord::Base; end
